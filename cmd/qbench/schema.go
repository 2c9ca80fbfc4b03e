package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/schema"
)

type schemaFlags struct{ dialect, indexes, prefix, db string }

var (
	dialects      = []string{string(schema.Postgres), string(schema.MySQL), string(schema.SQLite)}
	indexProfiles = []string{string(schema.Stock), string(schema.Tuned), string(schema.None)}
)

func schemaCommand() *cobra.Command {
	var flags schemaFlags
	cmd := &cobra.Command{
		Use: "schema", Short: "Print or create Quartz's eleven tables",
		Example: "  qbench schema print --dialect mysql\n  qbench schema apply --db postgres://app@localhost/jobs --indexes tuned",
		RunE:    needSubcommand,
	}
	cmd.PersistentFlags().StringVar(&flags.dialect, "dialect", "", "postgres, mysql or sqlite (default: that of --db, else postgres)")
	cmd.PersistentFlags().StringVar(&flags.indexes, "indexes", string(schema.Stock), "stock, tuned or none")
	cmd.PersistentFlags().StringVar(&flags.prefix, "prefix", schema.DefaultPrefix, "prefix of the table names")
	cmd.PersistentFlags().StringVar(&flags.db, "db", "", "`URL` of the database (default for apply: $QBENCH_DB)")
	offer(cmd, "dialect", dialects...)
	offer(cmd, "indexes", indexProfiles...)
	cmd.AddCommand(&cobra.Command{
		Use: "print", Short: "Print SQL that creates the tables and drops nothing", Args: cobra.NoArgs,
		Example: "  qbench schema print --dialect postgres --indexes tuned --prefix app_qrtz_",
		RunE:    flags.print,
	}, &cobra.Command{
		Use: "apply", Short: "Create the tables and indexes that are missing", Args: cobra.NoArgs,
		Example: "  qbench schema apply --db mysql://app@localhost/jobs",
		RunE:    flags.apply,
	})
	return cmd
}

func (f *schemaFlags) print(cmd *cobra.Command, _ []string) error {
	var dialect schema.Dialect
	if f.db != "" {
		url, err := requireURL(f.db)
		if err != nil {
			return err
		}
		dialect = url.Dialect()
	}
	layout, indexes, err := f.layout(dialect)
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), layout.Script(indexes))
	}
	return err
}

func (f *schemaFlags) apply(cmd *cobra.Command, _ []string) error {
	url, err := requireURL(f.db)
	if err != nil {
		return err
	}
	layout, indexes, err := f.layout(url.Dialect())
	if err != nil {
		return err
	}
	db, err := url.Open()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := layout.Apply(cmd.Context(), db, indexes); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s has the tables %s* with the %s indexes\n", url, f.prefix, f.indexes)
	return err
}

// layout takes the dialect of --db, or "" without one.
func (f *schemaFlags) layout(ofURL schema.Dialect) (schema.Layout, []schema.Index, error) {
	dialect, dialectErr := schema.ParseDialect(cmp.Or(f.dialect, string(ofURL), string(schema.Postgres)))
	dialectErr = suggesting(dialectErr, f.dialect, dialects)
	if dialectErr == nil && ofURL != "" && dialect != ofURL {
		dialectErr = fmt.Errorf("--dialect is %s, but --db is %s", dialect, ofURL)
	}
	profile, profileErr := schema.ParseProfile(f.indexes)
	layout := schema.Layout{Dialect: dialect, Prefix: f.prefix}
	return layout, profile.Indexes(), cmp.Or(dialectErr, suggesting(profileErr, f.indexes, indexProfiles), layout.Validate())
}
