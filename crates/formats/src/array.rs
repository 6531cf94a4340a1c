//! Numbers with a shape.

use std::sync::Arc;

/// A scalar or a rectangular block of numbers, with the last index running fastest.
///
/// Clones share the numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Arc<Vec<f64>>,
}

impl Array {
    /// Gives `values` a shape, or returns `None` if their count does not fit it.
    pub fn new(shape: Vec<usize>, values: Vec<f64>) -> Option<Self> {
        (element_count(&shape) == Some(values.len())).then(|| Self::shaped(shape, values))
    }

    /// As [`Array::new`], for callers that counted the values themselves.
    pub(crate) fn shaped(shape: Vec<usize>, mut values: Vec<f64>) -> Self {
        debug_assert_eq!(element_count(&shape), Some(values.len()));
        values.shrink_to_fit();
        let values = Arc::new(values);
        Self { shape, values }
    }

    /// The size of each dimension; empty for a scalar.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The numbers, with the last index running fastest.
    pub fn values(&self) -> &Arc<Vec<f64>> {
        &self.values
    }
}

/// The product of the sizes, unless it overflows.
pub(crate) fn element_count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    (shape.iter()).try_fold(1_usize, |count, &size| count.checked_mul(size))
}

/// The name of an element, such as `x[2,1]`, from its position with the last index fastest.
pub(crate) fn element_name(name: &str, shape: &[usize], mut position: usize) -> String {
    let mut indices = Vec::with_capacity(shape.len());
    for &size in shape.iter().rev() {
        indices.push(position % size.max(1) + 1);
        position /= size.max(1);
    }
    indexed(name, indices.iter().rev())
}

/// `name[a,b]`, or just `name` if there are no `indices`.
pub(crate) fn indexed(name: &str, indices: impl IntoIterator<Item: ToString>) -> String {
    let indices: Vec<String> = indices.into_iter().map(|it| it.to_string()).collect();
    match indices.is_empty() {
        true => name.to_owned(),
        false => format!("{name}[{}]", indices.join(",")),
    }
}

impl From<f64> for Array {
    fn from(value: f64) -> Self {
        Self::shaped(Vec::new(), vec![value])
    }
}

impl From<i32> for Array {
    fn from(value: i32) -> Self {
        f64::from(value).into()
    }
}

impl From<usize> for Array {
    fn from(value: usize) -> Self {
        (value as f64).into()
    }
}

impl<T: Into<f64>> From<Vec<T>> for Array {
    fn from(values: Vec<T>) -> Self {
        let shape = vec![values.len()];
        Self::shaped(shape, values.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<f64> + Copy> From<&[T]> for Array {
    fn from(values: &[T]) -> Self {
        values.to_vec().into()
    }
}

impl<T: Into<f64>, const N: usize> From<[T; N]> for Array {
    fn from(values: [T; N]) -> Self {
        Vec::from(values).into()
    }
}
