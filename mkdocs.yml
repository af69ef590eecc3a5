site_name: gridnav
site_description: Search algorithms, RL agents and language models on the same unseen mazes
use_directory_urls: false  # so that site/index.html also works without a server

theme:
  name: material
  font: false  # the theme would fetch its fonts from another site
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., baselines]
          options:
            docstring_style: google
            # A docstring gives no types, since the signature has them.
            docstring_options: {warn_missing_types: false, returns_multiple_items: false}
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - Evaluate your model:
          - llms.md
          - search.md
          - evaluation.md
          - spending.md
          - report.md
          - python.md
          - teams.md
      - Train an agent:
          - training.md
          - finetuning.md
          - maze-lm.md
          - own-rl.md
          - trainers.md
      - Add your own part:
          - own-agent.md
          - own-generator.md
          - own-task.md
          - extending.md
          - mazes.md
      - Clusters and other tools:
          - cluster.md
          - integrations.md
  - Results:
      - results.md
      - Networks: learned-search.md
      - A tiny language model: maze-lm-results.md
      - Pretrained language models: llm-results.md
  - Reference:
      - glossary.md
      - environment.md
      - agents.md
      - strategies.md
      - Back ends: backends.md
      - replies.md
      - training-reference.md
      - Twins: twins.md
      - statistics.md
      - formats.md
      - benchmarks.md
      - api.md
      - architecture.md
