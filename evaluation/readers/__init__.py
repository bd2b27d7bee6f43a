"""Readers for runs, label tables, images and datasets.

Imports run one way: `datasets` > `labels` > `tables` > `files`, and `datasets` > `images` >
`files`.

A run passes through `tables.loader` (archives), `tables.csv_parser` or `tables.xlsx_parser`
(cells), `tables.header`, `labels.column_selector` and `labels.reader`.
"""
