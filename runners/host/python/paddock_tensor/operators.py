"""What some operators need of their inputs, or leave open in their results. Libraries name these alike."""

from __future__ import annotations

from .case import Case


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


POSITIVE = names("""log log2 log10 sqrt rsqrt pow rpow ipow power float_power lgamma gammaln digamma polygamma poisson
    batch_norm instance_norm bincount lshift rshift left_shift right_shift bitwise_left_shift bitwise_right_shift""")
PROBABILITIES = names("logit bernoulli multinomial binary_cross_entropy log_loss kl_div")
# Outside these ranges results are NaN or all alike, and would agree whatever the kernel did.
RANGES = {
    **dict.fromkeys(POSITIVE, (0.25, 2.0)),
    **dict.fromkeys(PROBABILITIES, (0.05, 0.95)),
    **dict.fromkeys(names("acosh arccosh"), (1.25, 4.0)),
    **dict.fromkeys(names("cast astype to round rint floor ceil trunc fix frac relu6 hardswish hardtanh"), (-8.0, 8.0)),
}
POSITIVE_DEFINITE = names("cholesky cholesky_solve inv inverse solve triangular_solve matrix_power eigh eigvalsh")
# Which of two equal elements these pick is not defined.
ORDERING = names("sort argsort topk kthvalue argmax argmin max min median nanmedian cummax cummin")

INDEXING_AN_AXIS = names("gather index_select index_add index_fill take_along_axis put_along_axis")
WRITING_BY_INDEX = names("setitem scatter scatter_nd put put_along_axis index_put index_copy")
CLASSIFYING = names("cross_entropy nll_loss softmax_with_cross_entropy multi_margin_loss")
INDEXING = INDEXING_AN_AXIS | WRITING_BY_INDEX | CLASSIFYING
INDEXING |= names("getitem take gather_nd scatter_add scatter_nd_add index_sample embedding")
# Their integer tensors are sizes, unless one is the tensor that is worked on.
SIZED = names("tile repeat repeat_interleave expand broadcast_to reshape topk pad interpolate")
CREATING = names("zeros ones full empty eye rand randn uniform")

UNPREDICTABLE = names("""rand randn randint randperm random rand_like randn_like randint_like uniform normal
    standard_normal log_normal standard_gamma bernoulli binomial multinomial poisson exponential geometric cauchy
    gumbel_softmax rrelu empty empty_like new_empty""")
SIGN_FREE = names("svd qr eigh")  # A vector's negative is as good an answer.


def is_unpredictable(case: Case) -> bool:
    if "dropout" in case.operator:
        return bool(case.kwargs.get("training", True) and case.kwargs.get("p", 0.5))
    return case.operator in UNPREDICTABLE or ".random." in case.api
