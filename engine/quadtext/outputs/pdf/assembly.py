"""The objects of a searchable PDF. `over_original` runs only in a child process."""

import io
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import batched, count

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Page, Pdf

from quadtext import __version__
from quadtext.errors import BadImageError
from quadtext.inputs.sandbox_child import OpenFile
from quadtext.outputs.pdf.picture import Picture

_FONT_NAME = Name("/QuadtextBlank")
_CMAP = """/CIDInit /ProcSet findresource begin
12 dict begin
begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def
/CMapType 2 def
1 begincodespacerange
<0000> <FFFF>
endcodespacerange
{}endcmap
CMapName currentdict /CMap defineresource pop
end
end
"""
_MOST_IN_A_CMAP_SECTION = 100


def from_pictures(pictures: Sequence[Picture], texts: Sequence[bytes], characters: str) -> bytes:
    """Each text is a page of `TextLayer`, compressed, or empty."""
    with Pdf.new() as pdf:
        font = _font(pdf, characters)
        for picture, text in zip(pictures, texts, strict=True):
            page = pdf.add_blank_page(page_size=picture.size)
            page.add_resource(_image(pdf, picture), Name.XObject, Name.Picture)
            place = "{:.4f} 0 0 {:.4f} 0 0 cm".format(*picture.size)
            turn = " ".join(f"{value:g}" for value in picture.matrix)
            page.Contents = pdf.make_stream(f"q {place} {turn} cm /Picture Do Q".encode())
            _add_text(pdf, page, font, text)
        pdf.docinfo[Name.Producer] = f"quadtext {__version__}"
        return _saved(pdf).getvalue()


def over_original(
    file: OpenFile, texts: Mapping[int, bytes], characters: str, pages: int
) -> tuple[None, memoryview]:
    """`texts` is by page number. `pages` is the number that PDFium found."""
    with Pdf.open(io.BytesIO(file.data)) as pdf:
        if len(pdf.pages) != pages:
            raise BadImageError("the PDF's list of pages is damaged, so no text can be added to it")
        font = _font(pdf, characters)
        for number, page in enumerate(pdf.pages, 1):
            _add_text(pdf, page, font, texts.get(number, b""))
        return None, _saved(pdf).getbuffer()


def _saved(pdf: Pdf) -> io.BytesIO:
    file = io.BytesIO()
    pdf.save(
        file,
        compress_streams=False,
        stream_decode_level=None if pdf.is_encrypted else pikepdf.StreamDecodeLevel.none,
        fix_metadata_version=False,
        encryption=pdf.is_encrypted,
    )
    return file


def _add_text(pdf: Pdf, page: Page, font: Object, text: bytes) -> None:
    """It goes before the page's own content, which may leave any transform or clip in force."""
    if not text:
        return
    fonts = page.obj.get(Name.Resources, Dictionary()).get(Name.Font, Dictionary())
    names = (Name(f"/Blank{number}") for number in count())
    name = next(name for name in names if name not in fonts or fonts[name].objgen == font.objgen)
    page.add_resource(font, Name.Font, name)
    opening = pdf.make_stream(f"q BT 3 Tr {name} 1 Tf\n".encode())
    body = pdf.make_stream(text, Filter=Name.FlateDecode)
    for stream in (pdf.make_stream(b"\nET Q\n"), body, opening):
        page.contents_add(stream, prepend=True)


def _image(pdf: Pdf, picture: Picture) -> Object:
    colours: Object = Name.DeviceRGB if picture.channels == 3 else Name.DeviceGray
    if picture.palette:
        colours = Array(
            [Name.Indexed, Name.DeviceRGB, len(picture.palette) // 3 - 1, picture.palette]
        )
    image = pdf.make_stream(
        picture.data,
        Type=Name.XObject,
        Subtype=Name.Image,
        Width=picture.width,
        Height=picture.height,
        ColorSpace=colours,
        BitsPerComponent=picture.png_bits or 8,
        Filter=Name.FlateDecode if picture.png_bits else Name.DCTDecode,
    )
    if picture.png_bits:
        image.DecodeParms = Dictionary(
            Predictor=15,
            Colors=picture.channels,
            BitsPerComponent=picture.png_bits,
            Columns=picture.width,
        )
    return image


def _font(pdf: Pdf, characters: str) -> Object:
    """Every code shows the one blank glyph, and the ToUnicode map says which character it is."""
    program = files(__package__).joinpath("blank.ttf").read_bytes()
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=_FONT_NAME,
        Flags=5,  # Fixed pitch, and symbolic.
        FontBBox=[0, -200, 500, 800],
        ItalicAngle=0,
        Ascent=800,
        Descent=-200,
        CapHeight=800,
        StemV=80,
        FontFile2=pdf.make_stream(program, Length1=len(program)),
    )
    glyphs = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=_FONT_NAME,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=pdf.make_indirect(descriptor),
        DW=500,
        CIDToGIDMap=pdf.make_stream(b"\0\1" * (len(characters) + 1)),
    )
    font = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=_FONT_NAME,
        Encoding=Name("/Identity-H"),
        DescendantFonts=[pdf.make_indirect(glyphs)],
        ToUnicode=pdf.make_stream(_to_unicode(characters)),
    )
    return pdf.make_indirect(font)


def _to_unicode(characters: str) -> bytes:
    pairs = [
        f"<{code:04X}> <{character.encode('utf-16-be', 'replace').hex()}>\n"
        for code, character in enumerate(characters, 1)
    ]
    sections = batched(pairs, _MOST_IN_A_CMAP_SECTION)
    body = "".join(f"{len(each)} beginbfchar\n{''.join(each)}endbfchar\n" for each in sections)
    return _CMAP.format(body).encode()
