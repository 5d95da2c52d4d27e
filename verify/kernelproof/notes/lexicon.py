"""The English that the checker knows, as tables of regular expressions on lower-case text."""

import re
from enum import Enum, auto

from kernelproof.notes.facts import Sort


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{pattern})(?!\w)")


class Cue(Enum):
    """What the words before a relation say about its role."""

    NONE = auto()
    CLAIM = auto()
    ASSUME = auto()
    CASE = auto()  # holds for this sentence only
    ASIDE = auto()  # usually a definition or a condition, though "such that" may introduce a claim


CUES = {
    Cue.CLAIM: _words(
        r"then|hence|thus|so|therefore|consequently|implies|imply|implying|yields?|yielding|gives?|"
        r"giving|get|obtains?|obtain(?:ed|ing)|follows that|it follows|we have|one has|we find|"
        r"we see|becomes?|simplif\w+|reduces? to|expand\w*|rearrang\w+|re-?writ\w+|shows?|since|"
        r"because|identity|indeed|recall|note that|observe|notice|leaves|produces|leads? to|arrive|"
        r"conclude|read off|equivalently|as a result|says|holds|deduce|derive|substitut\w+|"
        r"plugg\w+|can (?:also |then |now )?be (?:\w+ )?(?:written|expressed|computed|calculated|"
        r"factored)"
    ),
    Cue.ASSUME: _words(
        r"let|lets|letting|defin\w+|denot\w+|put|set|suppos\w+|assum\w+|subject to|s\.t\.|fix|"
        r"satisfy\w*|constrain\w+|conditions?|requir\w+|impos\w+|consider|take|choose|chosen|pick|"
        r"solves?|solutions? (?:of|to)|roots? of|hypothes[ei]s|model(?:led|ed|s)?|introduc\w+|"
        r"meaning|obey\w*|update[sd]? (?:rule|as|by|is|are)|called|say|given(?! by)|"
        r"(?<!can )(?<!may )write|writing|instead|replac\w+|normali[sz]e|enforc\w+|ensur\w+|"
        r"property that"
    ),
    Cue.CASE: _words(
        "if|iff|when|whenever|unless|until|whether|cases?|provided|as long as|e\\.g\\."
    ),
    Cue.ASIDE: _words(
        "where|with(?! respect| regard)|for|here|satisfies|such that|so that|using|under|at"
    ),
}
LEADS = {"implies": Cue.CLAIM, "iff": Cue.CLAIM, "impliedby": Cue.CASE, "exists": Cue.CASE}

# The whole sentence is about an equation that is being imposed or solved.
SOLVING = _words(
    r"(?:sett?(?:ing|s)?|equat(?:e|es|ing)|equal)\b[^.]{0,70}\bto (?:be )?(?:zero|0|⟦\d+⟧)|"
    r"vanish\w*|first[- ]order (?:\w+ )?conditions?|stationar\w+|at (?:the|a|an) (?:optimum|"
    r"minimum|maximum|solution)|critical points?|fixed[- ]points?|normal equations?|kkt|kuhn|"
    r"if and only if|characteristic"
)
# A formula that follows these words may be the solution of an equation.
SOLVED = _words(
    r"solv\w+|solutions?|(?:to|equals?|is) (?:zero|0)|vanish\w*|stationar\w+|minimi[sz]er|"
    r"maximi[sz]er|(?:minimi|maximi)[sz]ed (?:at|by|when)|normal equations?|"
    r"(?:minimum|maximum|optimum|mode) (?:is|occurs|lies)"
)
DIFFERENTIATING = _words(r"derivatives?|gradients?|differentiat\w+|first[- ]order")
# The author does not claim that the relation is exactly true.
HEDGED = _words(
    r"approximat\w+|up to (?:an? |the )?(?:\w+ )?(?:constant|factor|term|sign|scal)\w*|ignor(?:e|"
    r"ing|ed)|neglect\w*|dropp?\w*|omit\w*|discard\w*|absorb\w*|roughly|asymptotic\w*|abus\w+|"
    r"in the limit|to infinity|modulo|(?:first|second|leading) order(?! (?:\w+ )?cond)|"
    r"without loss|irrelevant"
)
DISOWNED = _words(
    r"wrong(?! side)\w*|incorrect(?!ly| side| ones| class| label)|mistakes?|fallacy|tempt\w+|"
    r"false(?! positive| negative| discovery)|not (?:true|hold|valid|the case)|disprove|"
    r"contradict\w+|naive\w* (?:think|expect)"
)
# LaTeX that strikes out a term, or labels it as zero or one.
STRUCK = re.compile(r"(?s)\\[bx]?cancel|(?:under|over)brace.*\}\s*[_^]\s*\{\s*(?:=\s*[01]|0)\s*\}")
RANDOM = _words("random|independent|i\\.?i\\.?d|distribut\\w+|noise|variables?|has|have")
MOMENT = re.compile(
    r"(?:with|has|have|and)\s+(?:common\s+|finite\s+)?(mean|expectation|variance|"
    r"covariance)(?: matrix| vector)?\s*$"
)
TOPICS = {
    "spectral": _words("spectral|operator norm|induced norm"),
    "matrices": _words("matri(?:x|ces)"),
    "kernels": _words("kernels?|gram|rkhs|representer"),
    "rows": _words("rows?(?! vec)|design matrix"),
}
# Properties that may be stated of "the data" or "the columns", without naming a symbol.
SWEEPING = _words(
    r"cent(?:e?red|ering|ring)|standardi[sz]ed|normali[sz]ed|orthonormal\w*|orthogonal\w*|"
    r"independen\w+|uncorrelated|i\.?i\.?d|zero[- ]mean|mean[- ]zero|sums? (?:up )?to|add up to|"
    r"commut\w+|unbiased|one-hot|w\.?l\.?o\.?g|without loss|by symmetry|perpendicular|pythagor\w+"
)

# The first that matches a noun phrase gives its sort.
SORTS: tuple[tuple[re.Pattern[str], Sort], ...] = (
    (_words("matri(?:x|ces)"), "matrix"),
    (re.compile(r"(?<!row )(?<!eigen)\bvectors?\b(?! space)|eigenvectors?"), "vector"),
    (_words("positive integers?|natural numbers?|number of|sample size|dimension"), "size"),
    (_words("integers?"), "integer"),
    (_words("reals?(?! (?:hilbert|inner|vector))|scalars?|numbers?|eigenvalues?"), "real"),
)
# Each match is removed before the next is tried.
TRAITS: tuple[tuple[re.Pattern[str], tuple[str, ...]], ...] = tuple(
    (_words(pattern), traits)
    for pattern, *rest in (
        ("(?:positive|non-?negative)[- ]semi-?[- ]?definite|non-?negative[- ]definite|psd", "psd"),
        ("positive[- ]definite|spd", "pd"),
        ("(?:skew|anti)-?[- ]?symmetric", "skew"),
        ("symmetric|hermitian", "symmetric"),
        ("(?:covariance|precision|correlation|gram|kernel) matri(?:x|ces)", "psd", "special"),
        ("invertible|non-?singular", "invertible"),
        ("full column[- ]rank|linearly independent columns", "full column rank"),
        ("full row[- ]rank|linearly independent rows", "full row rank"),
        ("orthonormal columns", "orthonormal columns"),
        ("orthogonal projection|orthogonal projector", "symmetric", "idempotent", "special"),
        ("idempotent", "idempotent"),
        ("orthogonal(?! to| proj)|orthonormal matrix|unitary", "orthogonal"),
        ("diagonal(?! entr| elem| term)", "diagonal"),
        ("lower[- ]triangular", "lower"),
        ("upper[- ]triangular", "upper"),
        ("square(?! root)", "square"),
        ("unit(?:[- ](?:length|norm))?(?! var)", "unit"),
        ("(?:sum|add)(?:s|ming|ing)? (?:up )?to (?:one|1|unity)", "sums to one"),
        ("(?:sum|add)(?:s|ming|ing)? (?:up )?to (?:zero|0)", "sums to zero"),
        ("row vectors?", "row"),
        ("non-?negative", "nonnegative"),
        ("non-?zero", "nonzero"),
        ("(?:strictly )?positive(?! part| class)", "positive"),
        ("negative(?! log| class| definite| semi)", "negative"),
        ("random(?: variables?)?", "random"),
        ("constants?|fixed|deterministic|non-?random", "constant"),
        ("kernels?", "kernel", "function"),
        ("functions?|maps?|mappings?", "function"),
        ("(?:hilbert|inner[- ]product) space|rkhs", "space"),
    )
    if (traits := tuple(rest))
)
NEGATION = _words("not|no|never|neither|nor|without|non")
# Words that tie a symbol to others. They matter unless the symbol is introduced with its own set.
DERIVED = _words(
    r"probabilit\w+|means?|averages?|variances?|covariances?|deviations?|estimat\w+|residuals?|errors?|sums?|"
    r"total|fitted|predict\w+|differences?|ratios?|distances?|lengths?|norms?|counts?|proportions?|"
    r"fractions?|frequenc\w+|moments?|median|statistics?|correlations?|precisions?|scores?|loss|"
    r"outputs?|margins?|labels?|angles?|area|radius|elements?|components?|"
    r"coordinates?|(?:rows?|columns?)(?! vec)"
)
# Words that always give a symbol properties beyond its sort.
SPECIAL = _words(
    r"eigen\w*|singular|decomposition|factori[sz]ation|svd|basis|bases|projections?|projector|"
    r"solutions?|solves?|minimi[sz]\w+|maximi[sz]\w+|minimum|maximum|optim\w+|roots?|inverse|"
    r"pseudo-?inverse|gradients?|derivatives?|hessians?|jacobians?|densit\w+|"
    r"distribut\w+|likelihoods?|posteriors?|convex|concave|linear|affine|monoton\w+|increasing|"
    r"decreasing|bounded|lipschitz|smooth|periodic|even|odd|binary|indicators?|one-hot|stochastic|"
    r"permutation|rotation|reflection|rank|independent|uncorrelated|orthonormal|orthogonal|"
    r"perpendicular|parallel|cent(?:e?red)|standardi[sz]ed|normali[sz]ed|largest|smallest|sorted|"
    r"ordered|distinct|equal|same|small|large|zero|ones|identity|complex|imaginary|conjugate|"
    r"definite|triangular|sparse|hat|laplacian|adjacency|transition|limit|operators?|sets?|events?|"
    r"satisf\w+|such|whose|chosen|obtained|defined|lies?|between|less|greater|least|most|divides?|"
    r"prime"
)
COPULA = re.compile(
    r"\s*(?:,\s*)?(?:(?:which|that|to|is assumed to|are assumed to|will|must)\s+)?(?:be|is|are|"
    r"being|has|have|having|denot\w+|represents?|stands? for|as(?= an? | the ))\b|\s*for(?= the|"
    r" its| their)|\s*,(?= an? | the )"
)
# Where a phrase that describes a symbol ends, reading away from the symbol.
AFTER_ENDS = re.compile(
    r"[.;:?(]|\b(?:then|so|hence|thus|we|where|while|but|if|since|because|let|it|this|for|"
    r"in (?!$))\b|(?:\band|,) (?:an?|the|let|that|take|put|define|write|suppose|assume|consider|"
    r"its|their)\b|\b(?:(?:such|so) that|satisf\w+|subject to|(?:given|defined) (?:by|as))[\s:]*$"
)
BEFORE_ENDS = re.compile(
    r".*(?:[.;:?()]|\b(?:an?|the|any|all|every|each|some|two|let|of|and|or|with|for|to|in|on|by|"
    r"from|is|are|"
    r"be|that|where|if|then|as|at|we|have|has|its|their|suppose|assume|given|take|fix|consider)\b)",
    re.DOTALL,
)
INTRODUCING = _words("let|suppose|consider|any|every|arbitrary|given|take|fix|an?")
# The text moves on to another case, in which a name may have another value.
TURN = re.compile(
    r"^\W*(?:now,? (?:take|consider|suppose|let|assume)|or|similarly|likewise|conversely|if|when)\b"
    r"|\b(?:instead|meanwhile|another|alternative\w*|on the other hand)\b"
)
BY_CHANCE = re.compile(r"\W*(?:with prob|w\.p)")
CURVED = _words("convex|concave")
INDEPENDENT = _words(r"(?<!linearly )(?<!conditionally )independent(?! of)|i\.?i\.?d")
UNIVERSAL = re.compile(r"\bfor (?:all|any|every)\s+⟦(\d+)⟧")
FACTORED = _words(
    r"svd|singular[- ]value decomposition|(?:eigen-?|eigenvalue |spectral )decomposition"
)
STATEMENT = _words("theorem|lemma|proposition|corollary|claim")
PROOF = _words("proof")
