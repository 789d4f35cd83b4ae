"""`pushsense affordance` and its report."""
