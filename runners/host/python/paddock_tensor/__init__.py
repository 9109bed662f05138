"""The process that runs tensor cases for `paddock/test`. It needs only NumPy and the libraries under test."""
