import { imageSize } from 'image-size';

/** The formats that every model service accepts, by the type names of image-size. */
const MEDIA_TYPES = { png: 'image/png', jpg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp' } as const;
export type ImageMediaType = (typeof MEDIA_TYPES)[keyof typeof MEDIA_TYPES];

export interface ImageInfo {
  mediaType: ImageMediaType;
  extension: string;
  /** False if a model service would reject a request that contains the image. */
  isWithinModelLimits: boolean;
}

/** Anthropic's limits, which are the strictest: 5 MB as base64, and 8,000 pixels per side. */
const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;
const MAX_IMAGE_SIDE = 8000;

/** Reads the image header of `bytes`. Returns null unless it is that of a PNG, JPEG, GIF or WebP file. */
export function inspectImage(bytes: Uint8Array): ImageInfo | null {
  try {
    const { type, width, height } = imageSize(bytes);
    const [extension, mediaType] = Object.entries(MEDIA_TYPES).find(([name]) => name === type) ?? [];
    if (!extension || !mediaType) return null;
    const hasValidSides = [width, height].every((side) => side > 0 && side <= MAX_IMAGE_SIDE);
    return { mediaType, extension, isWithinModelLimits: hasValidSides && bytes.length <= MAX_IMAGE_BYTES };
  } catch {
    return null;
  }
}
