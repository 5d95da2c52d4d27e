- id: kernelproof-check
  name: kernelproof check
  description: Check each step of the derivations in notes.
  entry: kernelproof check
  language: python
  files: \.(md|markdown|qmd|Rmd|tex|ipynb)$
  require_serial: true
