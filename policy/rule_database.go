package policy

import (
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/words"
)

// rakeInert are the flags with which rake and rails only describe a task.
const rakeInert = "-n --dry-run -T --tasks -D --describe -W -h"

func (j *judge) databases(program string, args []string, stdin string) {
	action := dropCommand(program, args)
	if action == "" {
		action = j.dropQuery(program, args, stdin)
	}
	if action != "" {
		j.deny(ruleDatabase, action+" destroys data that undo does not hold",
			"Work in a new database or table with another name, or ask the person to run this after a backup.")
	}
}

// dropCommand names the command if it drops or empties a database by itself.
func dropCommand(program string, args []string) string {
	var phrases, valued string
	switch program {
	case "dropdb", "pg_dropcluster":
		if len(args) == 0 || words.OneOf(args[0], "-V", "--version", "-?") {
			return ""
		}
		return program
	case "rails", "rake":
		o := parseOptions(args, "")
		for _, task := range o.operands {
			drops := words.HasPrefix(task, "db:drop", "db:reset", "db:purge", "db:migrate:reset", "db:truncate_all", "db:seed:replant")
			if drops && !o.has(rakeInert) {
				return program + " " + brief(task)
			}
		}
		return ""
	case "mysqladmin", "mariadb-admin":
		phrases, valued = "drop", "-u --user -h --host -P --port -S --socket"
	case "prisma":
		if slices.Contains(args, "--force-reset") {
			return "prisma db push --force-reset"
		}
		phrases, valued = "migrate reset", "--schema"
	case "manage.py", "django-admin", "django":
		phrases = "flush,reset_db,reset_schema,migrate * zero"
	case "artisan":
		phrases = "db:wipe,migrate:fresh,migrate:reset,migrate:refresh"
	case "console":
		phrases = "doctrine:database:drop,doctrine:schema:drop,d:d:d"
	case "mix":
		phrases = "ecto.drop,ecto.reset"
	case "sequelize", "sequelize-cli", "typeorm":
		phrases, valued = "db:drop,db:migrate:undo:all,schema:drop", "-d --dataSource --env --config"
	case "alembic", "flask":
		phrases, valued = "downgrade base,db downgrade base", "-c --config --app"
	case "flyway", "liquibase":
		phrases = "clean,dropAll,drop-all"
	case "sqlx", "diesel", "cargo", "dotnet":
		phrases = "database drop,database reset,sqlx database drop,sqlx database reset,ef database drop"
	case "dbmate", "migrate":
		phrases, valued = "drop", "-u --url -path -database -source"
	case "supabase", "turso", "wrangler", "pscale":
		phrases = "db reset,db destroy,d1 delete,database delete"
	case "heroku":
		phrases, valued = "pg:reset", "-a --app"
	case "aws":
		phrases, valued = "rds delete-db-instance,rds delete-db-cluster,dynamodb delete-table", "--profile --region --endpoint-url --output"
	case "gcloud":
		phrases, valued = "sql instances delete,sql databases delete,spanner databases delete,firestore databases delete", "--project"
	default:
		return ""
	}
	o := parseOptions(args, valued)
	if action := o.subcommand(phrases); action != "" && !o.has("--dry-run --pretend --sql --plan --dump-sql") {
		return program + " " + action
	}
	return ""
}

// dropQuery names the destructive query that a database's client is given.
func (j *judge) dropQuery(program string, args []string, stdin string) string {
	var queries []string
	check := destructiveSQL
	switch program {
	case "psql", "pgcli", "mysql", "mariadb", "mycli", "clickhouse", "clickhouse-client", "cockroach", "cqlsh", "sqlcmd", "usql", "snowsql", "sqlplus":
		inline, files := "-e --execute --query -q -Q", "--file"
		if words.OneOf(program, "psql", "pgcli", "usql") {
			inline, files = "-c --command", "-f --file"
		} else if words.OneOf(program, "mysql", "mariadb", "mycli") {
			inline = "-e --execute --init-command"
		}
		// -p is left out: MySQL takes a password only in the same argument.
		args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-p") })
		o := parseOptions(args, "-u -U -h -d -D -P -S -v "+inline+" "+files)
		queries = o.values(inline)
		for _, name := range o.values(files) {
			queries = append(queries, j.content(name, stdin))
		}
	case "invoke-sqlcmd":
		queries = parseCmdlet(args).operands
	case "sqlite3", "sqlite", "duckdb":
		o := parseOptions(args, "-cmd -c -s -init -separator -nullvalue")
		if file := item(o.operands, 0); file == "" || file == ":memory:" || slices.Contains(args, "-readonly") || j.isScratch(j.abs(file)) {
			return ""
		}
		queries = slices.Concat(o.values("-cmd -c -s"), o.operands[1:])
	case "manage.py", "rails", "prisma":
		if !anyListed(args, "dbshell", "dbconsole", "db", "execute") {
			return ""
		}
	case "mongo", "mongosh":
		queries, check = parseOptions(args, "--eval").values("--eval"), destructiveMongo
	case "redis-cli", "valkey-cli", "keydb-cli":
		o := leadingOptions(args, "-h -p -a -n -u -s -r -i -t --user --pass --cacert --cert --key --sni --pattern")
		queries, check = []string{item(o.operands, 0)}, destructiveRedis
		if o.has("--cluster") {
			queries = o.operands
		}
	default:
		return ""
	}
	for _, query := range append(queries, stdin) {
		if !j.spend(len(query)) {
			break
		}
		if action := check(query); action != "" {
			return action + " through " + program
		}
	}
	return ""
}
