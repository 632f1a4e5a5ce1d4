"""Every feature on every shape of input, against its fastest peer."""
