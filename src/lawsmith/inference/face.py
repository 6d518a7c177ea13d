"""What every fitted estimator offers beyond scikit-learn's methods."""

from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lawsmith.equation.symbolic import short_text


class Typeset(BaseEstimator):
    """In a notebook, a fitted estimator shows as its equation."""

    def _repr_latex_(self) -> str | None:
        from lawsmith.export.latex import as_latex

        return f"${as_latex(self.sympy(), {}, digits=6)}$" if self._has_equation() else None

    def _repr_html_(self) -> str | None:  # A notebook would prefer it to the mathematics.
        return None if self._has_equation() else super()._repr_mimebundle_().get("text/html")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self._has_equation():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": short_text(self.sympy(), 6), "text/latex": self._repr_latex_()}

    def _has_equation(self) -> bool:
        try:
            check_is_fitted(self)
        except ValueError:
            return False
        return True


class Explained(Typeset):
    """The analysis takes longer than many fits do, so it waits until it is asked for."""

    _law: Any = None

    def _analyse(self) -> Any:
        from lawsmith.inference.analysis import analyse_found, outcome_of

        return analyse_found(*outcome_of(self))

    @property
    def law_(self) -> Any:
        """The `Law`: the equation with its errors and alternatives, to print, save or export."""
        check_is_fitted(self)
        if self._law is None:
            self._law = self._analyse()
        return self._law

    @property
    def verdict_(self) -> str:
        """One of "exact", "consistent", "approximate" and "none"."""
        return self.law_.verdict

    @property
    def constants_(self) -> pd.DataFrame:
        """`name`, `value`, `stderr` and `snapped_to` for each constant."""
        columns = ["name", "value", "stderr", "snapped_to"]
        return pd.DataFrame(list(self.law_.constants), columns=columns)
