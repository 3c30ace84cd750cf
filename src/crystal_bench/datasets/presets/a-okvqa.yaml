name: A-OKVQA
hub: HuggingFaceM4/A-OKVQA
licence: Apache-2.0
# The test split has no answers.
split: validation
columns: {id: question_id, question: question, choices: choices, answer: correct_choice_idx, reference_steps: rationales}
answer_index_from: 0
steps: chains
keep: []
