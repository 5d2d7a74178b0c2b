"""The workflows as methods, for notebooks and scripts."""

from workbench.store.database import Store
from workbench.workflows import backups, listing, modes, splitting, validation


class Project(Store):
    """A project folder or Postgres URL. Each method is the function that the pages and the CLI call."""

    add_mode = modes.add_mode
    list_batches = listing.list_batches
    list_judges = listing.list_judges
    list_modes = listing.list_modes

    split = splitting.split
    split_status = splitting.split_status
    retire_test_split = splitting.retire_test_split
    validate = validation.validate
    validation_of = validation.validation_of
    openings_of_test = validation.openings_of_test

    backup = backups.backup
    restore = backups.restore
    copy_to = backups.copy_to
