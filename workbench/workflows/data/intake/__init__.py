"""The steps of an import. `loading` drives them, a chunk of rows at a time.

Rows of traces go through `deduplication`, and `backfill` where they add to a stored trace. Rows with labels
or verdicts find their traces in `joining`, and are saved in `merging`. `storing` writes the traces of both,
and `batching` then makes the batch.
"""
