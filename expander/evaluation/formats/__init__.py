"""The file formats that hold labels or predictions, one module each."""
