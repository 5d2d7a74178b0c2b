"""The pages, by feature. Each has a `show(store)` function, and is listed in `navigation`."""
