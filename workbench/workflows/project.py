"""The workflows as methods, for notebooks and scripts."""

from workbench.store.database import Store
from workbench.workflows import listing, modes


class Project(Store):
    """A project folder or Postgres URL. Each method is the function that the pages and the CLI call."""

    add_mode = modes.add_mode
    list_batches = listing.list_batches
    list_judges = listing.list_judges
    list_modes = listing.list_modes
