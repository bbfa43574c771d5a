format: jb-book
root: book/intro
parts:
  - caption: Importance first
    numbered: 1
    chapters:
      - file: book/01_the_problem
  - caption: Reference
    chapters:
      - file: book/reference/notation
      - file: book/reference/retargeting
      - file: book/reference/training
      - file: book/reference/departures
      - file: book/reference/model-card
      - file: book/reference/writing-chapters
