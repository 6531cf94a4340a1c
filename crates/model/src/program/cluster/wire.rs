//! What the leader sends.

use super::Link;

/// What a server is to do. Each share has a number, the same on all servers.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// Keep the share that follows, whose description has this many bytes.
    Keep {
        share: usize,
        bytes: usize,
    },
    /// Sum its parts for the inputs that follow, and send the sums.
    Sum {
        share: usize,
        threads: usize,
    },
    Forget {
        share: usize,
    },
    Leave,
}

impl Order {
    pub fn send(self, link: &mut dyn Link, to: usize) {
        let words = match self {
            Self::Keep { share, bytes } => [0, share, bytes],
            Self::Sum { share, threads } => [1, share, threads],
            Self::Forget { share } => [2, share, 0],
            Self::Leave => [3, 0, 0],
        };
        link.send(to, bytemuck::bytes_of(&words));
    }

    pub fn receive(link: &mut dyn Link) -> Self {
        let mut words = [0; 3];
        link.receive(0, bytemuck::bytes_of_mut(&mut words));
        match words {
            [0, share, bytes] => Self::Keep { share, bytes },
            [1, share, threads] => Self::Sum { share, threads },
            [2, share, _] => Self::Forget { share },
            _ => Self::Leave,
        }
    }
}

pub(crate) mod indices {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::expr::Indices;

    pub fn serialize<S: Serializer>(indices: &Indices, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(indices.iter())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Indices, D::Error> {
        Vec::deserialize(from).map(Indices::from)
    }
}

/// Anyone may define a function, so there is no table of them. One travels as the distance of its
/// code from a fixed place, which is the same wherever a process has loaded the executable.
pub(crate) mod special {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Special;

    type Function = fn(f64, f64, f64) -> f64;

    /// A static has one address, which a function need not have.
    static ORIGIN: u8 = 0;

    pub fn serialize<S: Serializer>(special: &&Special, to: S) -> Result<S::Ok, S::Error> {
        let origin = (&raw const ORIGIN).addr();
        to.serialize_u64((special.evaluate as usize).wrapping_sub(origin) as u64)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<&'static Special, D::Error> {
        let address = (&raw const ORIGIN)
            .addr()
            .wrapping_add(u64::deserialize(from)? as usize);
        let code: *const () = std::ptr::with_exposed_provenance(address);
        Ok(Box::leak(Box::new(Special {
            name: "the leader's function",
            // SAFETY: only a server reads an instruction, and its `Link` vouches for the sender.
            evaluate: unsafe { std::mem::transmute::<*const (), Function>(code) },
            partial: |_, _, _| unreachable!("a server only evaluates"),
        })))
    }
}
