# Paths are from the top of the clone.
format: jb-book
root: book/index
parts:
  - caption: Start
    chapters:
      - file: notebooks/00-tour
  - caption: Bayes
    chapters:
      - glob: notebooks/0[1-4]-*
  - caption: Information
    chapters:
      - glob: notebooks/0[5-7]-*
  - caption: Selection
    chapters:
      - glob: notebooks/0[89]-*
      - glob: notebooks/10-*
  - caption: Replications
    chapters:
      - glob: notebooks/1[1-5]-*
  - caption: Practice
    chapters:
      - glob: notebooks/1[67]-*
  - caption: For instructors
    chapters:
      - file: book/teaching/plans
      - file: book/teaching/classroom
      - file: book/teaching/adapting
  - caption: Reference
    chapters:
      - file: book/reference/index
        sections:
          - file: book/reference/selector
          - file: book/reference/method
          - file: book/reference/mrmr
          - file: book/reference/regression
          - file: book/reference/evaluate
          - file: book/reference/models
          - file: book/reference/tripod
          - file: book/reference/compare
          - file: book/reference/inputs
          - file: book/reference/files
          - file: book/reference/datasets
          - file: book/reference/charts
          - file: book/reference/explorers
          - file: book/reference/workbench
          - file: book/reference/gpu
      - file: book/reference/api
      - file: book/reference/command-line
      - file: book/reference/matlab
      - file: book/reference/glossary
      - file: book/reference/limits
      - file: book/reference/replication
      - file: book/reference/benchmarks
      - file: book/reference/bibliography
