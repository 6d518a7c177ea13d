"""The paper's network of power-term blocks."""

try:
    import torch
except ImportError as error:
    raise ImportError('solver="adam" needs torch: pip install torch.') from error


class PowerTermNetwork(torch.nn.Module):
    """y = bias + Σ_k coefficient_k · exp(Σ_j exponent_kj · log x_j)

    The weights may have leading axes, such as [fit, instance]: each entry is a network of its own.
    """

    def __init__(
        self, exponents: torch.Tensor, coefficients: torch.Tensor, bias: torch.Tensor
    ) -> None:
        super().__init__()
        self.exponents = torch.nn.Parameter(exponents)  # [..., block, feature]
        self.coefficients = torch.nn.Parameter(coefficients)  # [..., block]
        self.bias = torch.nn.Parameter(bias)  # [...]

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        """From positive inputs [..., row, feature] to [..., row]."""
        return self.on_logarithms(X.to(self.exponents.dtype).log())

    def on_logarithms(self, logs: torch.Tensor) -> torch.Tensor:
        blocks = torch.einsum("...kj,...rj->...kr", self.exponents, logs).exp()
        return (self.coefficients[..., None] * blocks).sum(-2) + self.bias[..., None]

    def penalty(self, l1: torch.Tensor, l2: torch.Tensor) -> torch.Tensor:
        """Equation 5's, summed over the networks. The bias goes free."""
        weights = torch.cat([self.exponents, self.coefficients[..., None]], -1)
        return l1 * weights.abs().sum() + l2 * weights.square().sum()
