/// One quantity's values.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// NaN where it has no meaning.
    pub values: Vec<f64>,
    /// The standard error of each value, if it is an average.
    pub errors: Option<Vec<f64>>,
}

impl Column {
    pub(super) fn new(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self { name: name.into(), values: values.into_iter().collect(), errors: None }
    }

    pub(super) fn with_errors(name: &str, values: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (values, errors) = values.into_iter().unzip();
        Self { name: name.into(), values, errors: Some(errors) }
    }
}

/// A measurement's result. The other columns are functions of the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// What was measured; also the name of its file.
    pub name: &'static str,
    /// Equally long.
    pub columns: Vec<Column>,
}

impl Table {
    /// The column with this heading.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }
}
