"""What every service shares: state, store, jobs, queries, studies, events and serving."""
