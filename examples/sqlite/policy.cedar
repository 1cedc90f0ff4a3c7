// An analyst who reads the database and keeps notes. Put your own tables in place of `notes` and `secrets`.

@id("see which tables and columns there are")
permit (principal, action in Class::Action::"describe", resource);

// A query of no table, such as SELECT 1, has an empty one.
@id("read any table")
permit (principal, action == Effect::Action::"sql", resource == Server::"sqlite")
when { context.input.verb == "select" && (context.input.table like "main.*" || context.input.table == "") };

@id("add and change notes")
permit (principal, action == Effect::Action::"sql", resource == Server::"sqlite")
when { ["insert", "update"].contains(context.input.verb) && context.input.table == "main.notes" };

// A view of this table has a name of its own. Add it here.
@id("keep away from the secrets")
forbid (principal, action == Effect::Action::"sql", resource == Server::"sqlite")
when { context.input.table == "main.secrets" };

// What a person approves here may reach any table.
@id("a person approves what cannot be read")
permit (principal, action == Effect::Action::"unknown", resource == Server::"sqlite")
when { context.approvals >= 1 };

@id("keep a memo")
permit (principal, action in [sqlite::Action::"append_insight", sqlite::Action::"resources/read"], resource);
