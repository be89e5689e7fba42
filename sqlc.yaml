version: "2"
sql:
  - engine: postgresql
    schema: store/migrations
    queries: store/queries
    gen:
      go:
        package: db
        out: store/internal/db
        omit_unused_structs: true
        omit_sqlc_version: true
