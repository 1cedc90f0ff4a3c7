// An analyst who reads the database and keeps notes. Put your own tables in place of `notes` and `secrets`.

@id("see which tables and columns there are")
permit (principal, action in Class::Action::"describe", resource);

// A query of no table, such as SELECT 1, has an empty one.
// The catalog is left out, since pg_stats shows values of every table.
@id("read any table")
permit (principal, action == Effect::Action::"sql", resource == Server::"postgres")
when {
  context.input.verb == "select" &&
  (context.input.table like "public.*" || context.input.table like "information_schema.*" || context.input.table == "")
};

@id("add and change notes")
permit (principal, action == Effect::Action::"sql", resource == Server::"postgres")
when { ["insert", "update"].contains(context.input.verb) && context.input.table == "public.notes" };

@id("use transactions")
permit (principal, action == Effect::Action::"sql", resource == Server::"postgres")
when { context.input.verb == "transaction" };

// A view of this table has a name of its own. Add it here.
@id("keep away from the secrets")
forbid (principal, action == Effect::Action::"sql", resource == Server::"postgres")
when { context.input.table == "public.secrets" };

// What a person approves here may reach any table.
@id("a person approves what cannot be read")
permit (principal, action == Effect::Action::"unknown", resource == Server::"postgres")
when { context.approvals >= 1 };

@id("check the database's health")
permit (principal, action == postgres::Action::"analyze_db_health", resource);

@id("ask for indexes, without a language model")
permit (principal, action in Class::Action::"tune", resource)
when { context.input.method == "dta" };
