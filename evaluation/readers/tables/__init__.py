"""Parsing of CSV text and XLSX workbooks into columns of strings, and header detection."""
