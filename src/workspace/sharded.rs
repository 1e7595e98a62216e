//! A map whose copies share what has not changed.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::fast::RandomState;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 256;

type Shard<K, V> = Option<Arc<HashMap<K, V, RandomState>>>;

/// Cloning takes constant time, and a change then copies one shard. `imbl`'s maps copy less, but take twice the memory,
/// and longer over each lookup.
#[derive(Clone)]
pub struct Sharded<K, V>(Option<Arc<[Shard<K, V>; SHARDS]>>);

impl<K, V> Default for Sharded<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

fn shard_of(key: impl Hash) -> usize {
    FxBuildHasher.hash_one(key) as usize % SHARDS
}

impl<K: Hash + Eq + Clone, V: Clone> Sharded<K, V> {
    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        self.0.as_ref()?[shard_of(key)].as_ref()?.get_key_value(key)
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.get_key_value(key).map(|(_, value)| value)
    }

    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.get(key).is_some()
    }

    /// The part that holds `key`, or would.
    fn shard_mut(&mut self, key: impl Hash) -> &mut HashMap<K, V, RandomState> {
        let shards = Arc::make_mut(self.0.get_or_insert_with(|| Arc::new([const { None }; SHARDS])));
        Arc::make_mut(shards[shard_of(key)].get_or_insert_default())
    }

    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        self.shard_mut(&key).entry(key)
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.shard_mut(&key).insert(key, value)
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.get(key)?;
        self.shard_mut(key).remove(key)
    }

    /// Whether nothing was ever put in.
    pub fn is_unused(&self) -> bool {
        self.0.is_none()
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.0.iter().flat_map(|shards| shards.iter().flatten()).flat_map(|shard| shard.iter())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_copy_keeps_what_it_had() {
        let (mut map, mut model, mut copies) = (Sharded::default(), BTreeMap::new(), Vec::new());
        for step in 0..3000_u32 {
            let key = step * 7919 % 1000;
            match step % 3 {
                0 => assert_eq!(map.remove(&key), model.remove(&key)),
                _ => assert_eq!(map.insert(key, step), model.insert(key, step)),
            }
            copies.extend((step % 100 == 0).then(|| (map.clone(), model.clone())));
        }
        for (map, model) in copies {
            assert_eq!(map.iter().map(|(key, value)| (*key, *value)).collect::<BTreeMap<_, _>>(), model);
            assert!((0..1000).all(|key| map.get(&key) == model.get(&key)));
        }
    }
}
