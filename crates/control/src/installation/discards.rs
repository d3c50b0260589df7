//! Erases the objects of members and workspaces that are gone.

use edge_model::limits::DAY;
use edge_ports::Fault;
use edge_upkeep::Chore;

use super::DATA;
use crate::Control;

impl Control {
    /// What fails, or still has calls to record, is left for the daily schedule.
    pub(crate) async fn erase_discards(&self) -> Result<(), Fault> {
        let mut failure = Ok(());
        for discard in self.store.discards().await? {
            // No run lasts longer than a day.
            let waits = discard.member.is_some() && discard.created_at > self.clock.now() - 2 * DAY;
            let erased = match discard.part.starts_with(DATA) {
                true => Ok(true),
                false => self.chore(&discard.part, &Chore::EraseV1 { waits }).await,
            };
            match erased {
                Ok(true) => self.store.forget_discard(&discard).await?,
                Ok(false) => {}
                Err(fault) => failure = Err(fault),
            }
        }
        failure
    }
}
