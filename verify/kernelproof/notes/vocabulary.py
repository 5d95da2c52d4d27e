"""The commands, words and characters of mathematical notation, each mapped to one spelling."""

from kernelproof.notes.syntax import FUNCTIONS


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(text: str) -> dict[str, str]:
    """Each line, or part of a line up to `;;`, is a meaning followed by its spellings."""
    entries = [entry.split() for entry in text.replace(";;", "\n").splitlines() if entry.strip()]
    return {spelling: meaning for meaning, *spellings in entries for spelling in spellings}


_GREEK = _set(
    """alpha beta gamma delta epsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi
    rho varrho sigma varsigma tau upsilon phi varphi chi psi omega"""
)
_CAPITALS = _set("Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega")
SYMBOLS = (
    {f"\\{name}": f"\\{name}" for name in _GREEK | _CAPITALS}
    | {f"\\var{name}": f"\\{name}" for name in _CAPITALS}
    | {f"\\up{name}": f"\\{name}" for name in _GREEK}
    | _table(
        r"""\epsilon \varepsilon \eps ;; \ell \ell ;; \infty \infty \infin ;; \partial \partial
        \emptyset \emptyset \varnothing ;; \Delta \triangle \bigtriangleup ;; \# \#
        i \imath ;; j \jmath"""
    )
)
SIGNS = _table(
    r"""= = == ;; != != \ne \neq ;; < < \lt ;; > > \gt ;; : : \colon
    <= <= \le \leq \leqslant \leqq ;; >= >= \ge \geq \geqslant \geqq
    := := \coloneqq \coloneq \triangleq \doteq \defeq ;; =: =: \eqqcolon ;; equiv \equiv
    approx \approx \simeq \cong \approxeq \thickapprox \asymp \lesssim \gtrsim
    propto \propto \varpropto ;; sim \sim \thicksim \backsim ;; in \in \isin ;; notin \notin
    subset \subset \subseteq \subsetneq ;; supset \supset \supseteq ;; ll \ll ;; gg \gg
    prec \prec ;; preceq \preceq \preccurlyeq ;; succ \succ ;; succeq \succeq \succcurlyeq
    perp \perp \bot ;; mapsto \mapsto \longmapsto ;; gets \gets \leftarrow \longleftarrow
    to -> \to \rightarrow \longrightarrow \xrightarrow \uparrow \downarrow \rightsquigarrow
    to \leadsto \rarr"""
)
NEGATED = {"=": "!=", "in": "notin"}
LINKS = _table(
    r"""implies => \implies \Rightarrow \Longrightarrow \therefore \Rarr ;; because \because
    iff \iff \Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow
    impliedby \impliedby \Leftarrow \Longleftarrow ;; exists \exists
    and \land \wedge \& ;; or \lor \vee"""
) | {r"\forall": "for all"}
# A word in \text is a name, unless it is one of these.
LINKING_WORDS = _set(
    """and or if iff for where when whenever with then so thus hence therefore since because as by
    otherwise else elsewhere while but given let is are in on all to st using versus vs"""
)
CONDITION_WORDS = _set("for if when whenever where with given provided assuming since because as")
SAME_WORDS = {
    "s.t": "subject to", "s. t": "subject to", "st": "subject to", "for any": "for all",
    "for every": "for all", "for each": "for all", "else": "otherwise", "o.w": "otherwise",
    "elsewhere": "otherwise", "if and only if": "iff",
}  # fmt: skip

ADDITIONS = _table(r"+ + ;; - - ;; pm \pm ;; mp \mp")
PRODUCTS = _table(
    r"""cdot \cdot \cdotp \bullet \centerdot ;; times \times ;; * * \ast \star \* ;; / / \div \slash
    otimes \otimes ;; odot \odot ;; circ \circ ;; oplus \oplus ;; cup \cup ;; cap \cap
    setminus \setminus \backslash ;; mod \mod \bmod"""
)
MARKS = _table(r"T \top \intercal ;; dagger \dagger \dag")
# What authors call their own macro for a transpose. In a superscript it can be nothing else.
TRANSPOSES = _set(r"\T \tp \tran \trans \transp \transpose")
DOTS = _set(r"\dots \ldots \cdots \vdots \ddots \dotsc \dotsb \dotsm \dotso \hdots")
# Names, which may be written as commands, in \operatorname or \text, or as bare letters.
BIG_OPERATORS = _table(
    """sum sum ;; prod prod ;; lim lim ;; sup sup ;; inf inf ;; bigcup bigcup ;; bigcap bigcap
    max max Max maximize maximise ;; min min Min minimize minimise ;; argmax argmax ;; argmin argmin
    """
)
FUNCTION_NAMES = {name: name for name in FUNCTIONS} | _table(
    """log ln Log ;; tr Tr trace Trace ;; det Det ;; diag Diag ;; sign sgn Sign
    rank rk Rank ;; nabla nabla triangledown bigtriangledown"""
)
# Short runs of bare letters that are one name. Longer ones are known by their lower case.
NAMES = _set(
    """Var var Cov cov Cor cor Pr KL RSS TSS ESS SSE SSR SST MSE MSR RMSE MAE GCV AIC BIC ELBO MLE
    MAP OLS SD SE df arg new old obs err erf Bin Ber Gam Dir Exp Poi ReLU"""
)

OPENERS = _table(
    r"( ( \lparen ;; [ [ \lbrack ;; { \{ \lbrace ;; < \langle ;; floor \lfloor ;; ceil \lceil"
)
CLOSERS = _table(
    r") ) \rparen ;; ] ] \rbrack ;; } \} \rbrace ;; > \rangle ;; floor \rfloor ;; ceil \rceil"
)
BARS = _table(r"| | \vert \lvert \rvert \mid ;; || \| \Vert \lVert \rVert \parallel")
SIZES = _set(r"\left \right \middle \mleft \mright") | {
    f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")
}

ACCENTS = _table(
    r"""hat \hat \widehat \Hat ;; bar \bar \overline \widebar \Bar \overbar
    tilde \tilde \widetilde \Tilde ;; dot \dot
    vec \vec \Vec \overrightarrow ;; ddot \ddot ;; check \check \widecheck ;; breve \breve
    underline \underline \underbar ;; ring \mathring ;; acute \acute"""
)
FONTS = _table(
    r"""bold \mathbf \boldsymbol \bm \pmb \bold \textbf \mathbfit \symbf \boldmath
    cal \mathcal \mathscr ;; bb \mathbb \Bbb \mathds \mathbbm ;; frak \mathfrak
    roman \mathrm \mathsf \mathtt \operatorname \mathit \operatornamewithlimits
    text \text \textrm \textit \textsf \texttt \textsc \textup \textnormal \mbox \hbox \emph"""
)
FONT_SWITCHES = _table(r"bold \bf ;; cal \cal ;; roman \rm \sf \tt \it")
FRACTIONS = _set(r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac")
BINOMIALS = _set(r"\binom \dbinom \tbinom")
# Widths in eighteenths of a \quad.
SPACES = {
    r"\,": 3, r"\:": 4, r"\>": 4, r"\;": 5, "\\ ": 6, "~": 6, r"\space": 6, r"\!": -3,
    r"\thinspace": 3, r"\enspace": 9, r"\quad": 18, r"\qquad": 36, r"\hspace": 18, r"\hfill": 18,
    r"\hskip": 18, r"\kern": 3,
}  # fmt: skip
# These change only how the argument after them looks, or nothing that matters.
DROPPED = _set(
    r"""\displaystyle \textstyle \scriptstyle \scriptscriptstyle \limits \nolimits \nonumber \notag
    \boxed \cancel \bcancel \xcancel \mathop \mathrel \mathbin \mathord \mathopen \mathclose \par
    \ensuremath \smash \mathclap \mathllap \mathrlap \lefteqn \hline \tiny \small \footnotesize
    \scriptsize \normalsize \large \Large \LARGE \huge \Huge \qed \qedhere \square \blacksquare
    \Box \checkmark \allowbreak \displaybreak \xspace \relax \protect \strut \mathstrut \pause
    \mathnormal \vcentcolon \/ \nobreak \noindent \alert \shoveleft \shoveright \medskip
    \onslide \uncover \visible \smallskip \bigskip \centering"""
)
DROPPED_WITH_ARGUMENT = _set(
    r"""\color \textcolor \colorbox \phantom \hphantom \vphantom \vspace \cancelto \require
    \footnote \index \noalign \cline \class \cssId \includegraphics"""
)
REFERENCES = _set(r"\ref \eqref \cref \Cref \autoref")
ROW_BREAKS = _set(r"\\ \cr \newline")

DISPLAYS = _set(
    """equation align alignat flalign gather multline eqnarray displaymath IEEEeqnarray dmath
    aligned alignedat gathered split multlined"""
)
MATRICES = _set("matrix pmatrix bmatrix Bmatrix vmatrix Vmatrix smallmatrix psmallmatrix array")
# Blocks whose name is read as their first word, since it tells what their formulas are for.
STATEMENTS = _table(
    """Theorem theorem thm theo lemma lem proposition prop prp corollary cor coro claim
    Definition definition def defn defi ;; Proof proof pf ;; Example example exm exa"""
)
WITH_COLUMNS = _set("array subarray alignat alignedat IEEEeqnarray")

COMBINING = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar"}
UNICODE = _table(
    r"""- − – ‐ ‒ —
    . 。 ;; , 、 ;; \times × ;; \cdot · ⋅ ∙ • ;; * ∗ ⋆ ;; / ÷ ∕ ;; \pm ± ;; \mp ∓ ;; \circ ∘
    \otimes ⊗ ;; \odot ⊙ ;; \oplus ⊕ ;; \le ≤ ⩽ ≦ ;; \ge ≥ ⩾ ≧ ;; \ne ≠ ;; \approx ≈ ≃ ≅
    \equiv ≡ ;; \coloneqq ≔ ≜ ≝ ;; \propto ∝ ;; \sim ∼ ;; \in ∈ ∊ ;; \notin ∉ ;; \subset ⊂ ⊆
    \supset ⊃ ⊇ ;; \cup ∪ ;; \cap ∩ ;; \preceq ⪯ ≼ ;; \succeq ⪰ ≽ ;; \prec ≺ ;; \succ ≻ ;; \ll ≪
    \gg ≫ ;; \to → ⟶ ;; \mapsto ↦ ;; \gets ← ;; \implies ⇒ ⟹ ∴ ;; \iff ⇔ ⟺ ;; \forall ∀
    \exists ∃ ;; \sum ∑ ;; \prod ∏ ;; \int ∫ ;; \iint ∬ ;; \partial ∂ ;; \nabla ∇ ;; \infty ∞
    \sqrt √ ;; \ell ℓ ;; \Delta ∆ ;; \top ⊤ ;; \perp ⊥ ⟂ ;; \dagger † ;; ' ′ ’ ;; \| ‖ ∥ ;; | ∣
    \langle ⟨ 〈 ;; \rangle ⟩ 〉 ;; \lfloor ⌊ ;; \rfloor ⌋ ;; \lceil ⌈ ;; \rceil ⌉ ;; \emptyset ∅
    \dots … ⋯ ⋮ ⋱ ;; \land ∧ ;; \lor ∨"""
) | {"″": "' '", "ŷ": r"\hat y", "ȳ": r"\bar y"}

# What common packages and web renderers define, or authors define out of sight. A note's own
# definitions replace these.
PRELUDE = r"""
\def\R{\mathbb R} \def\Re{\mathbb R} \def\reals{\mathbb R} \def\RR{\mathbb R} \def\E{\mathbb E}
\def\Var{\mathrm{Var}} \def\Cov{\mathrm{Cov}} \def\Pr{\mathrm{Pr}} \def\arg{\mathrm{arg}}
\def\var{\mathrm{Var}} \def\cov{\mathrm{Cov}} \def\ker{\mathrm{ker}} \def\deg{\mathrm{deg}}
\def\limsup{\mathrm{limsup}} \def\liminf{\mathrm{liminf}} \def\iint{\int\int}
\def\norm#1{\left\|#1\right\|} \def\abs#1{\left|#1\right|} \def\dd{\mathrm d}
\def\bone{\mathbf 1} \def\bzero{\mathbf 0} \def\P{\mathbb P} \def\EE{\mathbb E}
\def\PP{\mathbb P} \def\N{\mathbb N} \def\Z{\mathbb Z} \def\grad{\nabla}
\def\eqalign#1{\begin{aligned}#1\end{aligned}} \def\displaylines#1{#1} \def\mathchoice#1#2#3#4{#1}
"""
