"""The Python interface. Heavy modules are imported where they are used, so that a query starts fast."""
