"""Error analysis: read traces, note what is wrong, group the notes, and make failure modes of the groups."""
