"""The trusted part: terms, claims, evaluation, normal forms and the checking of certificates."""
