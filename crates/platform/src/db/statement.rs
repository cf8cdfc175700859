//! Hand-written SQL whose prepared statement is cached, which `diesel::sql_query` never does.

use std::marker::PhantomData;

use diesel::{
    QueryResult,
    expression::AsExpression,
    pg::Pg,
    query_builder::{AstPass, Query, QueryFragment, QueryId},
    sql_types::{SingleValue, SqlType},
};

/// `Row` is the SQL type of a result row, such as `(Text, BigInt)`; `()` when there is none.
#[must_use]
pub struct Statement<Row, Binds = ()> {
    sql: &'static str,
    binds: Binds,
    row: PhantomData<Row>,
}

/// `sql` refers to the bound values as `$1`, `$2`..., each as often as it likes.
pub fn statement<Row>(sql: &'static str) -> Statement<Row> {
    Statement { sql, binds: (), row: PhantomData }
}

impl<Row, Binds> Statement<Row, Binds> {
    pub fn bind<Sql, Value>(self, value: Value) -> Statement<Row, Then<Binds, Value::Expression>>
    where
        Sql: SqlType + SingleValue,
        Value: AsExpression<Sql>,
    {
        Statement { sql: self.sql, binds: Then(self.binds, value.as_expression()), row: PhantomData }
    }
}

pub struct Then<Earlier, Last>(Earlier, Last);

impl<Earlier: QueryFragment<Pg>, Last: QueryFragment<Pg>> QueryFragment<Pg> for Then<Earlier, Last> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        self.0.walk_ast(out.reborrow())?;
        self.1.walk_ast(out)
    }
}

impl<Row, Binds: QueryFragment<Pg>> QueryFragment<Pg> for Statement<Row, Binds> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        // Diesel writes a placeholder for each value that it binds, and the SQL has its own already.
        out.push_sql("/* ");
        self.binds.walk_ast(out.reborrow())?;
        out.push_sql(" */ ");
        out.push_sql(self.sql);
        Ok(())
    }
}

impl<Row, Binds> QueryId for Statement<Row, Binds> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<Row, Binds> Query for Statement<Row, Binds> {
    type SqlType = Row;
}

impl<Row, Binds> diesel::query_dsl::RunQueryDslSupport for Statement<Row, Binds> {}
