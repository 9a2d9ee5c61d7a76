"""Excel's workbooks: XLSX, XLSB and XLS."""
