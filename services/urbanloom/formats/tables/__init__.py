"""Text tables, workbooks and vector layers."""
