# The manual as a site, which `make docs` builds into site/. It needs no server and no network.
# Write links as they work in the repository, and name a new page below and in the README. The hooks
# in docs/site/ adapt the links, and generate the reference from the parser and the docstrings.
site_name: tauforest
site_description: Who benefits from this treatment?
exclude_docs: site/*.py

theme:
  name: material
  font: false  # the theme's own would come from another host
  icon: {logo: material/forest}
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey, accent: blue}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey, accent: blue}
  features: [navigation.tabs, navigation.footer, content.code.copy]
extra_css: [site/manual.css]
extra:
  generator: false

hooks:
  - docs/site/repository.py
  - docs/site/reference.py
  - docs/site/search.py

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

markdown_extensions:
  - def_list
  - pymdownx.superfences
  - toc:
      permalink: true
      # A heading gets the anchor that it has on GitHub, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - From a file to an interpretation: tutorial.md
      - Arms, a dose and competing risks: designs.md
  - How-to:
      - Analyse a table:
          - own-data.md
          - report.md
          - rows.md
          - new-patients.md
          - r.md
          - from-r.md
      - Other designs:
          - arms.md
          - dose.md
          - competing-risks.md
          - time-zero.md
          - imputation.md
          - protocol.md
      - Run the workflow:
          - workflow.md
          - slurm.md
          - own-methods.md
          - verify.md
  - Methods:
      - methods.md
      - The default method: calibrated.md
      - decisions.md
      - large-tables.md
      - predMOB: predmob.md
      - references.md
  - Evidence:
      - accuracy.md
      - audit.md
      - performance.md
      - The papers:
          - reproduction/README.md
          - simulation.md
          - reproduction/model-forests.md
          - reproduction/differences.md
          - predmob-studies.md
          - reproduction/predmob.md
          - applications.md
  - Reference:
      - options.md
      - api.md
      - tables.md
      - results.md
      - model-files.md
      - The workflow's configuration: repository/config/README.md
      - The workflow's files: repository/results/README.md
      - architecture.md
      - repository/CHANGELOG.md
