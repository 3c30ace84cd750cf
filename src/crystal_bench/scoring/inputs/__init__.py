"""The one conversion. A row from a file, a DataFrame, a dataset, a trainer or a text box is given its type here."""
