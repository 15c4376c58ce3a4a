"""Classification trees that sort each column once: the method `tree`, and the models of `wrapper` and `validate`."""
