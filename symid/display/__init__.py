"""Tables, reports and pictures, for terminals, notebooks and papers."""
