use glam::UVec2;

use super::{Picture, Renderer};
use crate::error::ensure;
use crate::{Gpu, Result};

/// Draws pictures into memory, without a display.
pub struct Offscreen {
    gpu: Gpu,
    /// Others may draw on the target with their own.
    renderer: Option<Renderer>,
    target: wgpu::Texture,
    readback: wgpu::Buffer,
}

impl Offscreen {
    pub(crate) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// A canvas of this many pixels.
    ///
    /// # Errors
    /// If the adapter cannot draw at that size.
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let most = gpu.device.limits().max_texture_dimension_2d.min(8192);
        ensure!(
            size.min_element() > 0 && size.max_element() <= most,
            "the picture is {} × {}: each side must be 1 to {most} pixels",
            size.x,
            size.y
        );
        let format = Self::FORMAT;
        let target = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let bytes = u64::from(row_bytes(&target)) * u64::from(size.y);
        let readback = gpu.buffer(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        Ok(Self { gpu: gpu.clone(), renderer: None, target, readback })
    }

    /// The picture as rows of RGBA bytes, from the top.
    ///
    /// # Errors
    /// If the picture's camera has another size, or the GPU fails.
    pub fn draw(&mut self, picture: &Picture) -> Result<Vec<u8>> {
        ensure!(picture.camera.size == self.size(), "the camera's size is not the canvas's");
        let renderer = self.renderer.get_or_insert_with(|| Renderer::new(&self.gpu, Self::FORMAT));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        renderer.draw(&mut encoder, picture, &self.target.create_view(&Default::default()));
        self.gpu.submit([encoder.finish()]);
        self.read()
    }

    pub(crate) fn size(&self) -> UVec2 {
        UVec2::new(self.target.width(), self.target.height())
    }

    pub(crate) fn target(&self) -> &wgpu::Texture {
        &self.target
    }

    /// What has been drawn on the target.
    pub(crate) fn read(&self) -> Result<Vec<u8>> {
        let Self { gpu, target, readback, .. } = self;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes(target)), ..Default::default() };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: readback, layout },
            target.size(),
        );
        gpu.submit_and_map(encoder, readback, readback.size()).read(|bytes| {
            let rows = bytes.chunks_exact(row_bytes(target) as usize);
            rows.map(|row| &row[..4 * target.width() as usize]).collect::<Vec<_>>().concat()
        })
    }
}

fn row_bytes(target: &wgpu::Texture) -> u32 {
    (4 * target.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}
