name: MME-CoT
hub: CaraJ/MME-CoT
# Its options are in the columns A to L.
columns: {id: index, question: question, answer: answer, reference_steps: key_annotation_steps}
steps: chains
chain_parts: [image_caption, logical_conclusion]
keep: [category]
