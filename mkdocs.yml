site_name: fasttextcat
site_description: Fast, accurate text classification on ordinary CPUs
site_dir: build/site
use_directory_urls: false  # so that the built pages also open from a folder

theme:
  name: readthedocs
  highlightjs: false  # which would be fetched from another site

nav:
  - index.md
  - Jobs:
      - jobs/route-tickets.md
      - jobs/few-examples.md
      - jobs/filter-a-corpus.md
      - jobs/from-scikit-learn.md
      - jobs/from-fasttext.md
      - jobs/serve-and-retrain.md
  - Reference: [reference.md, commands.md, limits.md]
  - Data: [files.md, data-frames.md, spark.md, fasttext-models.md]
  - Judging a model: [probabilities.md, explanations.md, evaluation.md, tuning.md]
  - Few or noisy labels: [active-learning.md, unlabelled-texts.md, label-quality.md]
  - Many labels: [multi-label.md, hierarchy.md, many-classes.md, ecoc.md]
  - Algorithms: [features.md, learners.md]
  - Measurements: [benchmarks.md, classic-results.md]
  - Internals: [architecture.md, writing-a-learner.md, model-format.md, shortcuts.md, platforms.md]

not_in_nav: |  # reference.md and learners.md lead to these
  /reference/
  /learners/

validation:
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false  # the source is enough, so the kernels need not be built
            docstring_style: numpy
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_heading: true
            show_source: false
            # The package's parts call these on each other. reference/extending.md shows a learner's.
            filters:
              - "!^_"
              - "!^(check|learn|restore|stored|take|trained)(_|$)"
              - "!^(default_params|fitted_state|part_named|require_(fitted|kept)|as_learner)$"
              - "!^(blocks|cells|ranked_answers|get_metadata_routing|set_.*_request)$"
              - "!^(batch|corpus_rows|feature_maps|field_columns|fold_subwords|fuse|grown|needs_labels)$"
              - "!^(n_whole_terms_|rows|term_names|tokenize|prepare|of|of_.*)$"
              - "!^(batches|candidate|checked_rows|class_rows|contributions|decisions|derive_weights)$"
              - "!^(linear_.*|(log_)?probabilities|lone_terms|nearest_examples|predict_codes|read_context)$"
              - "!^(rewrite_weights|rough|rows_per_batch|score_.*|suited_to|sum_rows|term_strengths)$"
              - "!^(top_outputs|totals|traits|tuning_grid|word_counts|workload)$"
