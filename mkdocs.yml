# The manual's site, which `make docs` builds with Zensical.
site_name: pushsense
site_dir: out/site

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - inside.md
      - senses.md
      - objects.md
      - arms.md
      - agents.md
      - suite.md
      - benchmarks.md
      - real-world.md
      - sim-to-real.md
      - affordances.md
  - Reference:
      - environments.md
      - model.md
      - hardware.md
      - ros2.md
      - formats.md
      - commands.md
      - Python API:
          - api/envs.md
          - api/perception.md
          - api/affordance.md
          - api/agents.md
          - api/hardware.md
          - api/report.md
      - glossary.md
  - Results:
      - results.md
      - speed.md
  - About:
      - papers.md
      - architecture.md

theme:
  font: false  # the reader's own, so that nothing comes from another host
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

extra:
  polyfills: [site/iframe-worker.js]  # in place of the one that `offline` would fetch

markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: {permalink: true}

plugins:
  - search
  - offline  # the pages and their search open straight from the folder
  - mkdocstrings:
      handlers:
        python:
          paths: [out/api]  # links that `make docs` lays out as the installed package
          options:
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list
