"""The database as a whole: engines, migrations, locks and deletion."""
