"""The steps of an import. `workflows.importing` is the way in."""
