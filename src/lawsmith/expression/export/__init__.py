"""An equation in other languages. Each evaluates to what `predict` gives."""
