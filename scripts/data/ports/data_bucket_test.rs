use data_bucket::{
    DataPage, GeneralHeader, GeneralPage, INNER_PAGE_SIZE, Link, PAGE_SIZE, PageType,
};
use tokio::fs::{self, File};
use tokio::portable::MemoryFileSystem;

#[test]
fn pages_are_written_updated_and_read_back() -> eyre::Result<()> {
    // This fails if any crate of the build has turned tokaido's std on.
    fs::set_file_system(MemoryFileSystem::new())?;
    futures_executor::block_on(async {
        let mut file = File::create_new("pages").await?;
        for id in 0..3 {
            let header = GeneralHeader::new(id.into(), PageType::Data, 0.into());
            let inner =
                DataPage::<INNER_PAGE_SIZE> { length: 100, data: [id as u8; INNER_PAGE_SIZE] };
            data_bucket::persist_page(&mut GeneralPage { header, inner }, &mut file).await?;
        }
        let link = Link { page_id: 2.into(), offset: 1, length: 2 };
        data_bucket::update_at::<{ INNER_PAGE_SIZE as u32 }>(&mut file, link, b"ab").await?;

        let mut file = File::open("pages").await?;
        let page =
            data_bucket::parse_data_page::<{ PAGE_SIZE as u32 }, INNER_PAGE_SIZE>(&mut file, 2)
                .await?;
        assert_eq!((page.inner.length, &page.inner.data[..4]), (100, &b"\x02ab\x02"[..]));
        Ok(())
    })
}
