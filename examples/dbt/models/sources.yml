version: 2

sources:
  - name: migrated
    schema: "{{ target.schema }}"
    tables:
      - name: audience
        description: The view that zetasketch-migrate makes, over the history and the new events.
