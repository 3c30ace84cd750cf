# Run lmms-eval in the folder where `crystal setup` wrote ./crystal/, with --include_path pointing here.
# Not "crystal": lmms-eval would take that for the folder of the same name.
task: crystal_bench
dataset_path: crystal
test_split: test
output_type: generate_until
# lmms-eval would otherwise strip the thinking, which the parser reads for itself.
reasoning_tags: none
doc_to_visual: !function crystal_bench.hub.harnesses.lmms_task.doc_to_visual
doc_to_text: !function crystal_bench.hub.harnesses.lmms_task.doc_to_text
doc_to_target: answer
process_results: !function crystal_bench.hub.harnesses.lmms_task.process_results
generation_kwargs:
  max_new_tokens: 4096
  temperature: 0.1
  do_sample: true
  until: []
metric_list:
  - {metric: accuracy, aggregation: mean, higher_is_better: true}
  - {metric: match_f1, aggregation: mean, higher_is_better: true}
  - {metric: precision, aggregation: mean, higher_is_better: true}
  - {metric: recall, aggregation: mean, higher_is_better: true}
  - {metric: ordered_f1, aggregation: mean, higher_is_better: true}
metadata:
  version: 1
