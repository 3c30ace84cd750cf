name: VRC-Bench
hub: omkarthawakar/VRC-Bench
licence: non-commercial
columns: {id: idx, question: question, answer: final_answer, reference_steps: steps}
keep: []
